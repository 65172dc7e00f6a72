package main

import (
	"regexp"
	"runtime/debug"
	"strings"
)

const release = "0.1.0"

// archivedCommit is filled in by git archive; see .gitattributes.
const archivedCommit = "$Format:%H$"

// linkedCommit is set by the Makefile, which cannot rely on go build being allowed to ask git.
var linkedCommit string

// buildVersion is what --version prints after the name.
func buildVersion() string {
	info, _ := debug.ReadBuildInfo()
	return describeBuild(linkedCommit, archivedCommit, info)
}

// describeBuild takes the commit from the first source that knows it.
func describeBuild(linked, archived string, info *debug.BuildInfo) string {
	commit := regexp.MustCompile(`(?:^|-)([0-9a-f]{12})[0-9a-f]*(\+dirty)?$`)
	for _, source := range append([]string{linked, archived}, recordedCommits(info)...) {
		if match := commit.FindStringSubmatch(source); match != nil {
			return release + " (commit " + match[1] + strings.Replace(match[2], "+dirty", ", modified", 1) + ")"
		}
	}
	return release
}

// recordedCommits returns what go build noted in a clone, and the module's version, which may end in a commit.
func recordedCommits(info *debug.BuildInfo) []string {
	if info == nil {
		return nil
	}
	var revision, dirty string
	for _, s := range info.Settings {
		switch {
		case s.Key == "vcs.revision":
			revision = s.Value
		case s.Key == "vcs.modified" && s.Value == "true":
			dirty = "+dirty"
		}
	}
	return []string{revision + dirty, info.Main.Version}
}
