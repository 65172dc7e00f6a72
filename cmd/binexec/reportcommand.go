package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// recordedCommand returns the command line as a summary keeps it.
func recordedCommand(command *cobra.Command) []string {
	options := os.Args[1:max(1, len(os.Args)-command.Flags().NArg())]
	return append(append([]string{"binexec"}, withoutSecrets(options, command.Name() == "repro")...), command.Flags().Args()...)
}

// withoutSecrets leaves out how to get to a NATS server. It hides the values of
// variables if asked to, since the cases of repro keep only those that the crash needs.
func withoutSecrets(options []string, hidesVariables bool) (kept []string) {
	for i := 0; i < len(options); i++ {
		name, value, hasValue := strings.Cut(options[i], "=")
		isNATS := strings.HasPrefix(name, "--nats")
		if !isNATS && (name != "--env" || !hidesVariables) {
			if name != "--workers-only" {
				kept = append(kept, options[i])
			}
			continue
		}
		if !hasValue && i+1 < len(options) {
			i++
			value = options[i]
		}
		if variable, _, _ := strings.Cut(value, "="); !isNATS {
			kept = append(kept, name, variable+"=...")
		}
	}
	return kept
}
