package unwind

func traceRule(m *machine, code []byte, at place) *rule { return nil }
