package main

import "slices"

// A choicesValue is any of a few words: its option repeats.
type choicesValue struct {
	*choiceValue
	all []string
}

func newChoices(choices ...string) *choicesValue {
	return &choicesValue{choiceValue: newChoice("", choices...)}
}

func (c *choicesValue) Set(text string) error {
	err := c.choiceValue.Set(text)
	c.all = append(c.all, c.chosen)
	return err
}

func (c *choicesValue) has(choice string) bool { return slices.Contains(c.all, choice) }
