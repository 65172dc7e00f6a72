package world

import (
	"os"
	"slices"
)

// HostIdentity returns the host's user and group behind the guest's. They are the
// caller's own, except that root's guest is nobody: otherwise it would own /etc/shadow.
func HostIdentity() (uid, gid uint32) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		return nobody, nobody
	}
	return uint32(os.Geteuid()), uint32(os.Getegid())
}

// Owner returns the owner and group that the guest sees on a host file.
func Owner(hostUID, hostGID uint32) (uid, gid uint32) {
	ownUID, ownGID := HostIdentity()
	uid, gid = OverflowID, OverflowID
	if hostUID == ownUID {
		uid = UID
	}
	if hostGID == ownGID {
		gid = GID
	}
	return uid, gid
}

// Groups returns the guest's supplementary groups, as getgroups lists them. Linux
// lets only root drop its groups; the rest keep them, under OverflowID. A host file
// of OverflowID's group is therefore not open to the guest on that account.
func Groups() []uint32 {
	var groups []uint32
	for _, group := range hostGroups() {
		_, gid := Owner(0, uint32(group))
		groups = append(groups, gid)
	}
	return groups
}

func hostGroups() []int {
	if os.Geteuid() == 0 {
		return nil
	}
	groups, _ := os.Getgroups() // fails only for a buffer that is too small
	return groups
}

// Permissions returns the guest's rights to a host file: 4 to read, 2 to write, 1 to execute.
func Permissions(mode, hostUID, hostGID uint32) uint32 {
	switch uid, gid := Owner(hostUID, hostGID); {
	case uid == UID:
		return mode >> 6 & 7
	case gid == GID || slices.Contains(hostGroups(), int(hostGID)):
		return mode >> 3 & 7
	}
	return mode & 7
}
