package perfscript

import "github.com/goperfdata/go-perfdata/perfdata/symbolize"

// Options are the flags of perf script. nil is the same as the zero value, which is perf's default.
type Options struct {
	// Fields has the value of each -F, such as "comm,ip", "+pid,-period" or "trace:time,trace".
	Fields []string
	// Nanoseconds prints times with nine decimals (--ns).
	Nanoseconds bool
	// RelativeTime counts times from the first that is printed (--reltime).
	RelativeTime bool
	// NoInline leaves inlined calls out of callchains (--no-inline).
	NoInline bool
	// HideCallGraph prints the sampled address in place of a callchain (-G).
	HideCallGraph bool
	// MaxStack is the most frames to take from a callchain, and the most to unwind (--max-stack).
	// 0 means 127, the default of kernel.perf_event_max_stack.
	MaxStack int
	// NoITrace leaves out the samples of a hardware trace (--no-itrace).
	NoITrace bool
	// Symbols says where names come from (--symfs, --kallsyms, --no-demangle).
	// Its Lines, Unwind and Short are unused, because the fields decide them.
	Symbols symbolize.Options
}
