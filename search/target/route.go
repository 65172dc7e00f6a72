package target

import (
	"slices"

	"github.com/binexec/binexec/search/internal/distance"
)

// innermost returns the places of the last level that lies in a module which the program starts with.
func (c *CallStack) innermost() []Place {
	for _, l := range c.Levels {
		if places := l.places(c.program); len(places) > 0 {
			return places
		}
	}
	return nil
}

// Route returns the stack's levels as waypoints.
func (c *CallStack) Route() distance.Route {
	const longest = 64
	var route distance.Route
	main := c.program.Main()
	for _, l := range c.Levels {
		waypoint := distance.Waypoint{Calls: l.Calls}
		inMain := false
		for _, p := range l.places(c.program) {
			waypoint.Addresses = append(waypoint.Addresses, p.Module.Bias+p.Addr)
			inMain = inMain || p.Module.Graph().BlockAt(p.Addr).Function == main.Graph().Main
		}
		if len(waypoint.Addresses) > 0 && !l.Optional && !c.startsProgram(waypoint) {
			route = append(route, waypoint)
		}
		// What calls main is the same on every path.
		if inMain || len(route) == longest {
			break
		}
	}
	slices.Reverse(route)
	return route
}

func (c *CallStack) startsProgram(w distance.Waypoint) bool {
	main := c.program.Main()
	if !main.Holds(w.Addresses[0]) {
		return false
	}
	return main.Graph().BlockAt(w.Addresses[0]-main.Bias).Function.Addr == main.File.Entry
}
