package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A server is a program of Debian's, and a judge of its answers.
type server struct {
	name, path string
	packages   []string
	args       []string
	files      []string // in its working directory
	isHeldOut  bool
	// judge names the first request that the peer sent, or returns "" unless the answer shows it to be valid.
	judge func(request, answer string) string
}

func servers() []server {
	return []server{
		{
			name: "httpd", path: "bin/busybox", packages: []string{"busybox"}, judge: judgeHTTP,
			args: []string{"httpd", "-f", "-p", "8080"}, files: []string{"index.html", "docs/index.html"},
		},
		{name: "redis", path: "usr/bin/redis-server", packages: []string{"redis-server", "redis-tools", "libjemalloc2", "liblzf1"}, judge: judgeRedis},
		{name: "memcached", path: "usr/bin/memcached", packages: []string{"memcached", "libevent-2.1-7", "libsasl2-2"}, judge: judgeMemcached, isHeldOut: true},
	}
}

var (
	httpMethod = regexp.MustCompile(`(?i)^(GET|HEAD|POST|PUT|DELETE|OPTIONS|PATCH|TRACE|CONNECT) `)
	httpStatus = regexp.MustCompile(`^HTTP/1\.[01] ([234]\d\d) `)
)

func judgeHTTP(request, answer string) string {
	method, status := httpMethod.FindString(request), httpStatus.FindStringSubmatch(answer)
	if method == "" || status == nil || status[1] == "400" {
		return ""
	}
	return strings.ToUpper(method) + status[1]
}

var (
	memcachedCommand = regexp.MustCompile(`^ *([a-z_]+)[ \r\n]`)
	memcachedError   = regexp.MustCompile(`^(CLIENT_|SERVER_)?ERROR`)
)

func judgeMemcached(request, answer string) string {
	const binaryRequest, binaryAnswer, success, keyNotFound = "\x80", "\x81", "\x00\x00", "\x00\x01"
	if strings.HasPrefix(request, binaryRequest) && len(request) > 1 && len(answer) >= 8 {
		if status := answer[6:8]; answer[:2] == binaryAnswer+request[1:2] && (status == success || status == keyNotFound) {
			return fmt.Sprintf("0x%02x", request[1])
		}
	}
	command := memcachedCommand.FindStringSubmatch(request)
	if command == nil || answer == "" || memcachedError.MatchString(answer) || strings.Contains(request, "noreply") {
		return ""
	}
	return command[1]
}

// redisCommand passes over empty requests. It matches the size and start of an array's first string, or the first word of a line.
var redisCommand = regexp.MustCompile(`(?s)^(?:\*(?:0|-\d+)\r.|[ \t\r]*\n)*(?:\*[1-9]\d*\r.\$(\d+)\r.(\w+)|[ \t]*([\w"']+)\s)`)

func judgeRedis(request, answer string) string {
	command := redisCommand.FindStringSubmatch(request)
	if command == nil || answer == "" || answer[0] == '-' {
		return ""
	}
	if size, err := strconv.Atoi(command[1]); err == nil && size <= len(command[2]) {
		return strings.ToLower(command[2][:size])
	}
	return strings.ToLower(strings.NewReplacer(`"`, "", "'", "").Replace(command[3]))
}
