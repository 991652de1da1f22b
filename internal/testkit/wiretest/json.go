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
	bare := strings.NewReplacer(`"`, "", ":", "=", ",", " ").Replace
	if want := "{" + strings.TrimSpace(key+"="+name+" "+text) + "}"; bare(string(object)) != bare(want) {
		return fmt.Errorf("JSON is %s, want the fields of %s", object, want)
	}
	return nil
}
