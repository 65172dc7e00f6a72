package testcase

import (
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
)

// Command returns a line of sh that runs the case, which is stored in dir and was found in view.
// It falls back on binexec replay for a fuzz target, which the program as it stands would not call.
func (c *Case) Command(dir string, view *world.View) string {
	switch launch := view.Launch(); {
	case c.Entry != "" || launch != nil && !launch.IsExpressible():
		return "binexec replay " + shellword.Quote(dir)
	case launch != nil:
		return shellword.LaunchCommand(launch, c.Input, c.Result.Limits...)
	}
	return shellword.Command(c.Program, c.Input, c.Result.Limits...)
}
