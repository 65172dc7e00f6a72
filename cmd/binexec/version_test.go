package main

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionNamesTheCommitIfAnythingKnowsIt(t *testing.T) {
	const hash, unfilled = "0123456789abcdef0123456789abcdef01234567", "$Format:%H$"
	module := func(version string) *debug.BuildInfo { return &debug.BuildInfo{Main: debug.Module{Version: version}} }
	clone := func(modified string) *debug.BuildInfo {
		return &debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: hash}, {Key: "vcs.modified", Value: modified}}}
	}
	for name, c := range map[string]struct {
		linked, archived string
		info             *debug.BuildInfo
		want             string
	}{
		"make":                {"fedcba987654", unfilled, clone("false"), " (commit fedcba987654)"},
		"make, edited":        {"fedcba987654+dirty", unfilled, nil, " (commit fedcba987654, modified)"},
		"go build":            {"", unfilled, clone("false"), " (commit 0123456789ab)"},
		"go build, edited":    {"", unfilled, clone("true"), " (commit 0123456789ab, modified)"},
		"go install @commit":  {"", unfilled, module("v0.0.0-20260102030405-0123456789ab"), " (commit 0123456789ab)"},
		"go install @version": {"", unfilled, module("v" + release), ""},
		"git archive":         {"", hash, module("(devel)"), " (commit 0123456789ab)"},
		"a plain copy":        {"", unfilled, module("(devel)"), ""},
	} {
		if got := describeBuild(c.linked, c.archived, c.info); got != release+c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
