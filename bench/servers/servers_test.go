package main

import "testing"

func TestOnlyValidRequestsCount(t *testing.T) {
	for _, c := range []struct {
		judge                 func(request, answer string) string
		request, answer, want string
	}{
		{judgeHTTP, "head /x HTTP/1.0\r\n\r\n", "HTTP/1.1 404 Not Found\r\n", "HEAD 404"},
		{judgeHTTP, "POS /x HTTP/1.0\r\n\r\n", "HTTP/1.1 404 Not Found\r\n", ""},
		{judgeHTTP, "GET x", "HTTP/1.1 400 Bad Request\r\n", ""},
		{judgeHTTP, "PUT / HTTP/1.0\r\n\r\n", "HTTP/1.1 501 Not Implemented\r\n", ""},
		{judgeMemcached, " get a\r\nx\n", "END\r\nERROR\r\n", "get"},
		{judgeMemcached, "set a\r\nversion\n", "ERROR\r\nVERSION 1\r\n", ""},
		{judgeMemcached, "incr a x noreply\r\nversion\n", "VERSION 1\r\n", ""},
		{judgeMemcached, "\x80\x0a", "\x81\x0a\x00\x00\x00\x00\x00\x00", "0x0a"},
		{judgeMemcached, "\x80\x77", "\x81\x77\x00\x00\x00\x00\x00\x81", ""},
		{judgeRedis, "*0\r\n  PI'ng' \n", "+PONG\r\n", "ping"},
		{judgeRedis, "*1\r\n$4\r\ntimeab", "*2\r\n", "time"},
		{judgeRedis, "\"p\\x69ng\"\n", "+PONG\r\n", ""},
		{judgeRedis, "get\r\n", "-ERR wrong number of arguments\r\n", ""},
		{judgeRedis, "post\r\n", "", ""},
	} {
		if got := c.judge(c.request, c.answer); got != c.want {
			t.Errorf("%q, answered by %q, counts as %q, not %q", c.request, c.answer, got, c.want)
		}
	}
}
