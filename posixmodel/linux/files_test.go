package linux_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestFilesAndStreamsActAsOnLinux(t *testing.T) {
	s := load(t, testbuild.File(t, "testdata/attributes.c", "-w"))
	for _, kind := range []world.StreamKind{world.Pipe, world.RegularFile, world.Terminal} {
		in := input("attributes")
		in.Streams[0], in.Streams[1] = kind, kind
		s.confirm(s.run(in, linux.Options{}))
	}
	s.confirm(s.run(input("attributes", "extended"), linux.Options{}))
}

func TestFileUtilitiesActAsOnLinux(t *testing.T) {
	for program, commands := range map[string][]string{
		"ls":       {"-lAi . sub", "-l /dev /tmp", "-C --color=auto -R", "-lLZ sub", "-s /dev/fd/"},
		"stat":     {"-c %a,%b,%F,%h,%i,%N,%o,%s,%U,%Y data sub sub/link", "-f -c %T,%l . /proc /usr"},
		"du":       {"-a .", "-b --time sub", "--inodes /dev"},
		"df":       {"--output=itotal,iused,size,target ."},
		"cp":       {"-a sub copy", "--preserve=all -b data sub", "-l data hard", "--sparse=always /dev/stdin in", "data /dev/stdout"},
		"mv":       {"-b data sub/link", "-T sub data", "data /tmp"},
		"install":  {"-D -m 4750 data a/b/c", "-d x/y", "-C -p data sub"},
		"ln":       {"-sr data sub/other", "-f data sub/link", "-L sub/link hard"},
		"chmod":    {"-Rv a=rX,g+s .", "000 . data"},
		"chown":    {"-Rv 1000:1000 .", "0 data", "-h 1000 /bin"},
		"stty":     {"-a", "-F /dev/stdout raw 9600 rows 3", "-F /dev/stdout -a", "-F /dev/stdout parenb", "-F /dev/stdout size"},
		"tty":      {""},
		"dd":       {"if=data of=out bs=2 seek=3 conv=notrunc,fsync status=none", "if=data iflag=direct,noatime status=none", "of=/dev/full status=none"},
		"truncate": {"-s +3 data new", "-r /dev/null data"},
		"shred":    {"-n0 -zu data"},
		"touch":    {"-h -r data sub/link new /usr /dev/null"},
		"tail":     {"-n1 data -", "-c+3"},
		"realpath": {"sub/link /proc/self/cwd /dev/fd /bin/.."},
		"rmdir":    {"/tmp . .. /proc /usr sub"},
		"sync":     {"-f data", "-d data sub /dev/null"},
		"mknod":    {"p p", "n c 1 3"},
		"logname":  {""},
	} {
		t.Run(program, func(t *testing.T) {
			s := load(t, testbuild.Need(t, program))
			for _, command := range commands {
				for _, kind := range []world.StreamKind{world.RegularFile, world.Terminal} {
					in := input(append([]string{program}, strings.Fields(command)...)...)
					in.Streams[0], in.Streams[1] = kind, kind
					s.confirm(s.run(in, linux.Options{}))
				}
			}
		})
	}
}

func TestAnOutputFileMayBeWrittenOverAgain(t *testing.T) {
	s := program(t, `static char block[600000]; for (int i = 0; i < 3; i++) pwrite(1, memset(block, 'a' + i, 9), sizeof block, 0);`)
	in := input("p")
	in.Streams[1] = world.RegularFile
	s.confirm(s.run(in, linux.Options{}))
}

func TestTheRootIsNumberedInTheOrderOfTheSandbox(t *testing.T) {
	s := program(t, `struct dirent **e; int count = scandir("/", &e, 0, alphasort);
		for (int i = 1; i < count; i++) printf("%s %d\n", e[i]->d_name, e[i]->d_ino > e[i - 1]->d_ino);`)
	s.confirm(s.run(input("p"), linux.Options{}))
}

func TestSymbolicFilesAndNames(t *testing.T) {
	for _, test := range []struct {
		name, body, words string
		want              []int
	}{
		{
			name: "types", words: "--sym-files 1 1",
			body: `struct stat st; lstat("A", &st); return S_ISLNK(st.st_mode) && stat("A", &st) ? 99 : S_ISREG(st.st_mode) + (st.st_mode >> 12);`,
			want: []int{1, 4, 9, 99},
		},
		{
			name: "mode", words: "--sym-files 1 1",
			body: `struct stat st; if (access("A", W_OK)) return errno; stat("A", &st); if (st.st_mode != 0106751) return 1;
				write(open("A", O_WRONLY), "x", 1); return 3;`,
			want: []int{1, 2, 3, 13},
		},
		{
			name: "listing", words: "--sym-files 2 1",
			body: `struct stat st; stat(".", &st); if (st.st_nlink == 4) return 4; DIR *d = opendir("."); readdir(d); readdir(d);
				if (readdir(d)->d_type == DT_FIFO) return 1; return 0;`,
			want: []int{0, 1, 4},
		},
		{
			name: "new mode", words: "--sym-stdin 2",
			body: `short m; read(0, &m, 2); mkdir("d", m); if (chdir("d")) return 1; chmod(".", m ^ 0100); return access(".", F_OK) ? 2 : 3;`,
			want: []int{1, 2},
		},
		{
			name: "new name stays symbolic", words: "--sym-arg 6 --charset [a-z]",
			body: `if (mkdir(argv[1], 0777)) return errno; if (!access("wanted", F_OK)) return 7; if (chdir(argv[1])) return 8;
				char cwd[99]; getcwd(cwd, 99); if (cwd[9] == 'q' && cwd[10] == 0) return 9; return 0;`,
			want: []int{0, 2, 7, 9},
		},
		{
			name: "two new names", words: "--sym-arg ?? --sym-arg ?? --charset [a-z]",
			body: `creat(argv[1], 0600); if (mkfifo(argv[2], 0600)) return errno; DIR *d = opendir("."); readdir(d); readdir(d);
				if (readdir(d)->d_name[1] == 'z') return unlink(argv[1]) + 5; return 0;`,
			want: []int{0, 5, 17},
		},
		{
			name: "text of a link", words: "--sym-arg 3 --sym-files 1 1 --charset [^/]",
			body: `char t[9]; struct stat st; if (symlink(argv[1], "l")) return 1; if (readlink("l", t, 9) == 3 && t[2] == '!') return 7;
				return stat("l", &st) ? errno : 0;`,
			want: []int{0, 1, 2, 7, 40},
		},
		{
			name: "every short name to create", words: "--sym-arg 3 --sym-files 1 1",
			body: `return open(argv[1], O_CREAT | O_WRONLY | O_NONBLOCK, 0600) < 0 ? errno : 0;`,
			want: []int{0, 2, 6, 13, 20, 21, 30},
		},
		{
			name: "every short name to remove", words: "--sym-arg 3 --sym-files 1 1",
			body: `return rmdir(argv[1]) ? errno : 0;`,
			want: []int{0, 2, 13, 16, 20, 22, 30, 39},
		},
		{
			name: "failures", words: "--max-fail 2 --sym-stdin 1",
			body: `char n = 0; int failed = read(0, &n, 1) < 0; failed |= (write(1, "abc", n & 1) < 0) << 1; return failed | (write(1, "d", 1) < 0) << 2;`,
			want: []int{0, 1, 2, 3, 4, 5, 6},
		},
		{
			name: "terminals", words: "--sym-stdin 2 --sym-stdout",
			body: `char text[9]; int kinds = isatty(0) * 10 + isatty(1) * 20; return kinds + read(0, text, 9);`,
			want: []int{2, 11, 12, 22, 31, 32},
		},
		{
			name: "lengths of a stream", words: "--sym-stdin unbounded:12",
			body: `char text[9]; int first = read(0, text, 2); return first + read(0, text, 9);`,
			want: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := program(t, test.body)
			if got := s.statuses(strings.Fields(test.words)...); !slices.Equal(got, test.want) || len(s.gaps) > 0 {
				t.Errorf("statuses are %v with gaps %q, want %v", got, slices.Compact(s.gaps), test.want)
			}
		})
	}
}

func TestSymbolicVariablesAndNamedFiles(t *testing.T) {
	s := program(t, `char c = 0; read(open("etc/key", O_RDONLY), &c, 1); char *v = getenv("PATH"); if (v[0] == c && c == 'k' && !v[1]) return 1;`)
	shape, err := syminput.Parse("p", nil, syminput.Options{Env: world.DefaultEnv(), SymEnv: []string{"PATH:3"}, SymFiles: []string{"etc/key:1"}})
	if err != nil {
		t.Fatal(err)
	}
	paths := s.explore(shape, linux.Options{})
	i := slices.IndexFunc(paths, func(p path) bool { return p.result.Outcome.Status == 1 })
	if i < 0 || !slices.Equal(paths[i].input.Env, []string{"LC_ALL=C", "PATH=k"}) {
		t.Fatalf("none of %d paths has PATH=k", len(paths))
	}
	s.confirm(paths[i])
}

func TestOnlyWhatCannotRepeatIsMarked(t *testing.T) {
	for body, want := range map[string]world.Sources{
		`struct stat st; stat("data", &st); puts(malloc(9) ? "x" : "y");`:                   0,
		`struct stat st; creat("new", 0600); stat("new", &st);`:                             0,
		`struct stat st; creat("new", 0600); stat("new", &st); printf("%ld", st.st_mtime);`: world.Clock,
		`char c; read(open("/dev/urandom", O_RDONLY), &c, 1); write(1, &c, 1);`:             world.Randomness,
		`char t[99]; write(1, t, read(open("/proc/meminfo", O_RDONLY), t, 99));`:            world.Host,
	} {
		s := program(t, body)
		p := s.run(input("p"), linux.Options{})
		if differences := world.Differences(p.result, s.native(p.input)); p.result.Consulted != want || differences != nil {
			t.Errorf("%s consults %q, want %q; %q", body, p.result.Consulted.Names(), want.Names(), differences)
		}
	}
}
