package world

import (
	"path"
	"path/filepath"
	"slices"
)

// findInSysroot returns the host file behind a program's name, and the name as an absolute path
// of the guest. A name inside the sysroot follows links there, as its system would.
func findInSysroot(name, sysroot string) (host, guest string) {
	absolute, err := filepath.Abs(name)
	if err != nil || sysroot == "" {
		return name, absolute
	}
	root, err := realPath(sysroot)
	if err != nil || root == "/" || !IsSystemRoot(root) {
		return name, absolute
	}
	for dir := path.Dir(absolute); dir != "/"; dir = path.Dir(dir) {
		if resolved, _ := realPath(dir); resolved != root {
			continue
		}
		system := View{Mounts: []Mount{{Guest: "/", Host: root + "/"}}}
		if host, ok := system.HostPath(absolute[len(dir):]); ok {
			return path.Clean(host), absolute[len(dir):]
		}
	}
	return name, absolute
}

// showLinks lets the program be executed by the name that the user gave, since Linux
// tells it that name. If the guest cannot have that path, it gets one that ends alike.
func (b *viewBuilder) showLinks(name string) {
	if name == b.Program || b.tryLinks(name) || path.Base(name) == path.Base(b.Program) {
		return
	}
	link := Mount{Guest: spareDir + name, Link: b.Program}
	if _, taken := b.covering(link.Guest); !taken && !Within(b.Program, link.Guest) {
		b.add(link)
		b.Executed = link.Guest
	}
}

// tryLinks shows the links that lead from name to the program, unless the guest could not follow them.
func (b *viewBuilder) tryLinks(name string) bool {
	resolved, links, ok := b.walk(name, b.hostFor)
	if !ok || resolved.Guest != b.Program || slices.ContainsFunc(links, func(m Mount) bool {
		return m.Guest == TempDir || slices.ContainsFunc([]string{"/dev", "/proc", WorkDir}, func(own string) bool { return Within(m.Guest, own) })
	}) {
		return false
	}
	before := slices.Clone(b.Mounts)
	b.add(links...)
	if resolved, _ := b.Resolve(name); resolved != b.Program || !b.canSearch(path.Dir(name)) {
		b.Mounts = before
		return false
	}
	b.Executed = name
	return true
}

// canSearch reports whether the guest may look into a directory of the view.
func (b *viewBuilder) canSearch(dir string) bool {
	resolved, _, _ := b.walk(dir, nil)
	m, isHosts := b.covering(resolved.Guest)
	return !isHosts || canReach(m.Host, resolved.Host)
}
