// Package natsqueue spreads a search over machines, through NATS. The command that starts a campaign puts
// tasks on a JetStream work queue and takes replies from it; workers do the tasks. JetStream stores
// both, and delivers a task again when its worker falls silent.
//
// A task may thus be done twice, but only its first reply counts. Nobody keeps a list of workers: the starter
// announces itself on binexec.news, and sizes the queue by the requests that wait on it. A worker of another
// build stays out, since states travel as logs of decisions, which hold only within a build.
//
// A worker asks the starter about each path when its guest first looks at it, so owners, modes, times, inode
// numbers and the order of listings are the starter's. Contents come by SHA-256 through an object store, as do
// bodies too large for a message. The stream and the store have one replica, and are on files unless the
// account may have none.
package natsqueue
