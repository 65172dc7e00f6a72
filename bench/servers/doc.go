// Command servers counts the different valid requests that binexec cover finds for a server, given only --sym-socket 48.
//
//	make bench-servers   # three servers, 60 s each
//
// It needs Debian 12 and a working sandbox, and fetches Debian's busybox, memcached and redis-server.
//
// Only a confirmed case counts, and only by its first request. What a server sends is not compared byte for byte if it
// has read the clock, so the case is run natively once more, and that answer is judged:
//
//	httpd      a method of HTTP with a status other than 400 (bad request) and 5xx (such as not implemented)
//	memcached  a command whose answer is no ERROR, CLIENT_ERROR or SERVER_ERROR; or a binary opcode that succeeds or misses its key
//	redis      a command whose answer is no error, so it is known and has the right operands
//
// memcached is held out of tuning. Times are by the clock, on one core.
package main
