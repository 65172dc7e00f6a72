package world

// A Limit is one that the guest has and a user's shell most likely lacks.
type Limit string

// The limits.
const (
	AddressLimit    Limit = "address-space"
	DescriptorLimit Limit = "descriptors"
	FileSizeLimit   Limit = "file-size"
	DiskLimit       Limit = "disk-space"
	ViewLimit       Limit = "hidden-files"
)
