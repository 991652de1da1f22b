package inspect

// when returns a phrase if it applies, and otherwise "", which rows and lists leave out.
func when(applies bool, phrase string) string {
	if applies {
		return phrase
	}
	return ""
}
