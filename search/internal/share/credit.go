// Package share divides a search's work. Work is a count, not a time, so a search with one job repeats.
// Nothing here is safe for concurrent use.
package share

// A Credit keeps a side activity to a part of all work: it earns while the rest runs, and pays for its own.
type Credit struct {
	// Part is between 0 and 1. It may change at any time.
	Part float64
	// Most is how much work of its own it may save up for. Zero is no limit.
	Most uint64

	// The rest's work times Part, less its own times 1-Part. This form also holds for a Part of 0 or 1.
	balance  float64
	followed uint64
}

// NewCredit returns a credit that starts with enough for some work.
func NewCredit(part float64, atFirst, most uint64) Credit {
	return Credit{Part: part, Most: most, balance: (1 - part) * float64(atFirst)}
}

// Earn takes in work of the rest.
func (c *Credit) Earn(work uint64) {
	if c.balance += c.Part * float64(work); c.Most > 0 {
		c.balance = min(c.balance, (1-c.Part)*float64(c.Most))
	}
}

// Follow is Earn for a running total of the rest's work.
func (c *Credit) Follow(total uint64) {
	if total > c.followed {
		c.Earn(total - c.followed)
		c.followed = total
	}
}

// Pay takes in work of its own, which may put it in debt.
func (c *Credit) Pay(work uint64) { c.balance -= (1 - c.Part) * float64(work) }

// IsDue reports whether it has had less than its part.
func (c *Credit) IsDue() bool { return c.balance > 0 || c.Part == 1 }

// Left returns how much work it can pay for, which is negative in debt. Part must be below 1.
func (c *Credit) Left() int64 { return int64(c.balance / (1 - c.Part)) }

// Lapse forgets savings and debt, for when either side has nothing to run.
func (c *Credit) Lapse() { c.balance = 0 }
