package lift

func (t *table) addX87() {}
