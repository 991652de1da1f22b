package wiretest

import (
	"encoding/json"
	"fmt"
	"strings"
)

// SameFields checks that a JSON object starts with the given key and name, and
// then has the fields of a line of key=value text, whatever the quotes.
func SameFields(object []byte, key, name, text string) error {
	if !json.Valid(object) {
		return fmt.Errorf("not JSON: %s", object)
	}

	// Without quotes, and with the punctuation of key=value text, the two must be equal.
	normalize := strings.NewReplacer(`"`, "", ":", "=", ",", " ").Replace
	want := "{" + strings.TrimSpace(key+"="+name+" "+text) + "}"
	if normalize(string(object)) != normalize(want) {
		return fmt.Errorf("JSON is %s, want the fields of %s", object, want)
	}
	return nil
}
