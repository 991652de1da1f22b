package session

import "strconv"

// A StackCut says why an unwound stack ends before its outermost frame. The frames that it has are right.
type StackCut uint8

// The reasons. The zero value is for a stack that is whole, or was not unwound.
const (
	CutStackCopy  StackCut = iota + 1 // the callers are beyond the copy of the stack
	CutOtherStack                     // the callers are on another stack than the copied one
	CutNoMap                          // no record maps the code of the last frame
	CutNoFile                         // the file of the last frame was not found
	CutNoRule                         // nothing says how to find the caller of the last frame
	CutBadRule                        // the rule for the last frame is damaged
	CutNoRegister                     // the rule needs a register whose value is not known
	CutBadFrame                       // the rule leads to something that cannot be a caller
	CutTooDeep                        // the stack has more frames than the unwinder's limit
	CutArch                           // the unwinder does not know the architecture
)

var stackCutNames = [...]string{
	CutStackCopy:  "stack_copy",
	CutOtherStack: "other_stack",
	CutNoMap:      "no_map",
	CutNoFile:     "no_file",
	CutNoRule:     "no_rule",
	CutBadRule:    "bad_rule",
	CutNoRegister: "no_register",
	CutBadFrame:   "bad_frame",
	CutTooDeep:    "too_deep",
	CutArch:       "arch",
}

// String returns a name such as "stack_copy", or "" for the zero value.
func (c StackCut) String() string {
	if int(c) >= len(stackCutNames) {
		return "StackCut(" + strconv.Itoa(int(c)) + ")"
	}
	return stackCutNames[c]
}
