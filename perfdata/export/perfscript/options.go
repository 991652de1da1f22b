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
	// Its Lines and Unwind are unused, because the fields decide them.
	Symbols symbolize.Options

	// Header starts the text with comments that describe the recording (--header).
	Header bool
	// MmapEvents, TaskEvents, SwitchEvents and LostEvents print those records among the samples (--show-mmap-events etc.).
	MmapEvents, TaskEvents, SwitchEvents, LostEvents bool

	// PIDs and TIDs keep only the samples of these processes and threads, unless they are empty (--pid, --tid).
	PIDs, TIDs []int32
	// Comms does so by the name of the thread, and DSOs by the path or base name of the sampled file (--comms, --dsos).
	Comms, DSOs []string
	// CPUs keeps only the samples and records of some CPUs, such as "0,2-3" (--cpu).
	CPUs string
	// Time keeps only the samples in ranges of seconds, such as "1.5,2 3,", or in parts of
	// the recording, such as "10%/2" or "0%-10%,30%-40%" (--time).
	Time string

	// Warn, if not nil, is called after the text with a line for each thing that it lacks:
	// the samples of guests, the ends of stacks, or names.
	Warn func(message string)
}

// CheckFields reports a mistake in [Options.Fields] that no recording is needed to see.
func CheckFields(fields []string) error {
	_, err := parseFields(fields)
	return err
}
