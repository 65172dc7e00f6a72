# In assembly, so that its graph is the same under every compiler.
	.intel_syntax noprefix
	.text
	.globl main
	.type main, @function
main:
	push rbx
	cmp edi, 2
	jne .Lusage
	mov rdi, [rsi + 8]
	call puts@PLT
	xor eax, eax
	pop rbx
	ret
.Lusage:
	call fail

	.type fail, @function
fail:
	push rbx
	mov edi, 2
	call exit@PLT

	.section .note.GNU-stack, "", @progbits
