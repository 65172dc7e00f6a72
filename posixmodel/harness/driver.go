package harness

import (
	"cmp"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/world"
)

// A driver is the code that takes the place of main. It makes its own system calls, since a static program may lack libc's wrappers.
type driver struct {
	assembler
	target, initialize, malloc, free callee
	main                             uint64 // the file's own, if it has one
	resetsSignals                    bool
	signature                        signature

	stated *Call // nil for a fuzz target
	file   *elffile.File
	printf callee
	fflush callee

	// A library also needs what a program's start-up files hold.
	startMain    callee
	constructors []callee
	start        uint64 // set by assemble
}

// assemble returns code that starts with the new main. That keeps the input in rbx and its size in r13.
func (d *driver) assemble(base uint64) []byte {
	d.base = base
	d.enter()
	d.emit("893c24")     // mov [rsp], edi
	d.emit("4889742408") // mov [rsp+8], rsi
	if d.resetsSignals {
		d.resetSignals()
	}
	if d.initialize.addr != 0 {
		d.emit("4889e7")     // mov rdi, rsp
		d.emit("488d742408") // lea rsi, [rsp+8]
		d.call(d.initialize)
	}
	c := newCaller(d)
	if d.stated != nil {
		c.makeCall()
	} else {
		d.feedTarget()
	}
	d.emit("31c0") // xor eax, eax
	d.leave()
	if d.startMain.addr != 0 {
		d.startUp()
	}
	c.finish()
	return d.code
}

func (d *driver) feedTarget() {
	d.readInput()
	d.emit("4889df") // mov rdi, rbx
	d.emit("4c89ee") // mov rsi, r13
	d.call(d.target)
	d.emit("4889df") // mov rdi, rbx
	d.call(d.free)
}

func (d *driver) enter() {
	d.emit("53")       // push rbx
	d.emit("4154")     // push r12
	d.emit("4155")     // push r13
	d.emit("4883ec30") // sub rsp, 48
}

func (d *driver) leave() {
	d.emit("4883c430") // add rsp, 48
	d.emit("415d")     // pop r13
	d.emit("415c")     // pop r12
	d.emit("5b")       // pop rbx
	d.emit("c3")       // ret
}

// resetSignals removes the handlers with which a sanitizer's runtime turns a crash into an exit status.
func (d *driver) resetSignals() {
	d.emit("0f57c0")       // xorps xmm0, xmm0
	d.emit("0f11442410")   // movups [rsp+16], xmm0
	d.emit("0f11442420")   // movups [rsp+32], xmm0
	d.emit("488d742410")   // lea rsi, [rsp+16]
	d.emit("31d2")         // xor edx, edx
	d.immediate("41ba", 8) // mov r10d, the size of a signal set
	for _, signal := range []unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE} {
		d.immediate("bf", uint32(signal)) // mov edi
		d.syscall(unix.SYS_RT_SIGACTION)
	}
}

// readInput reads a file straight into its block. A pipe's size is known only at its end, so it is copied.
func (d *driver) readInput() {
	d.emit("31ff")                   // xor edi, edi
	d.emit("31f6")                   // xor esi, esi
	d.immediate("ba", unix.SEEK_END) // mov edx
	d.syscall(unix.SYS_LSEEK)
	d.emit("4885c0")            // test rax, rax
	isPipe := d.forward("0f88") // js
	d.emit("4989c4")            // mov r12, rax
	d.emit("31d2")              // xor edx, edx
	d.syscall(unix.SYS_LSEEK)
	d.emit("4c89e7") // mov rdi, r12
	d.allocate()
	d.fill()
	done := d.forward("e9") // jmp

	isPipe()
	d.readMapped(world.MaxFileSize)
	d.emit("4c89ef") // mov rdi, r13
	d.allocate()
	d.emit("4889de") // mov rsi, rbx
	d.emit("4889c3") // mov rbx, rax
	d.emit("4889c7") // mov rdi, rax
	d.emit("4c89e9") // mov rcx, r13
	d.emit("f3a4")   // rep movsb
	done()
	if d.signature == cString {
		d.emit("42c6042b00") // mov byte [rbx+r13], 0
	}
}

// readMapped reads up to so many bytes into fresh pages. It needs rdi to be zero.
func (d *driver) readMapped(size uint32) {
	d.immediate("41bc", size)                                                   // mov r12d
	d.emit("4c89e6")                                                            // mov rsi, r12
	d.immediate("ba", unix.PROT_READ|unix.PROT_WRITE)                           // mov edx
	d.immediate("41ba", unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE) // mov r10d
	d.immediate("49c7c0", ^uint32(0))                                           // mov r8, -1
	d.emit("4531c9")                                                            // xor r9d, r9d
	d.syscall(unix.SYS_MMAP)
	d.fill()
}

// allocate gets a block for rdi bytes of input.
func (d *driver) allocate() {
	if d.signature == cString {
		d.emit("48ffc7") // inc rdi
	}
	d.call(d.malloc)
}

// fill reads up to r12 bytes to rax.
func (d *driver) fill() {
	d.emit("4889c3") // mov rbx, rax
	d.emit("4531ed") // xor r13d, r13d
	again := d.here()
	d.emit("4c89e2")            // mov rdx, r12
	d.emit("4c29ea")            // sub rdx, r13
	isFull := d.forward("0f84") // jz
	d.emit("4a8d342b")          // lea rsi, [rbx+r13]
	d.emit("31ff")              // xor edi, edi
	d.syscall(unix.SYS_READ)
	d.emit("4885c0")              // test rax, rax
	hasEnded := d.forward("0f8e") // jle
	d.emit("4901c5")              // add r13, rax
	d.relative("e9", again)       // jmp
	isFull()
	hasEnded()
}

// startUp emits a function that runs the constructors, which glibc before 2.34 leaves to the program, and then _start.
func (d *driver) startUp() {
	construct := d.here()
	d.enter()
	d.emit("89fb")   // mov ebx, edi
	d.emit("4989f4") // mov r12, rsi
	d.emit("4989d5") // mov r13, rdx
	for _, constructor := range d.constructors {
		d.emit("89df")   // mov edi, ebx
		d.emit("4c89e6") // mov rsi, r12
		d.emit("4c89ea") // mov rdx, r13
		d.call(constructor)
	}
	d.leave()

	d.start = d.here()
	d.emit("31ed")                               // xor ebp, ebp
	d.emit("4989d1")                             // mov r9, rdx
	d.emit("488b3424")                           // mov rsi, [rsp]
	d.emit("488d542408")                         // lea rdx, [rsp+8]
	d.emit("4883e4f0")                           // and rsp, -16
	d.emit("50")                                 // push rax
	d.emit("54")                                 // push rsp
	d.emit("4531c0")                             // xor r8d, r8d
	d.relative("488d0d", construct)              // lea rcx
	d.relative("488d3d", cmp.Or(d.main, d.base)) // lea rdi
	d.call(d.startMain)
	d.emit("f4") // hlt
}
