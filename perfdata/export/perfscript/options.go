package perfscript

import "github.com/goperfdata/go-perfdata/perfdata/symbolize"

// Options are the flags of perf script. nil is the same as the zero value, which is perf's default.
type Options struct {
	// Fields chooses the columns. Each string is the value of one -F: "comm,ip" prints only
	// those, "+pid,-period" changes the default, and "trace:time,trace" applies to tracepoints alone.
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
	// NoITrace leaves out the samples that are decoded from an Arm SPE trace (--no-itrace).
	NoITrace bool
	// Symbols says where names come from (--symfs, --kallsyms, --no-demangle).
	// Its Lines and Unwind are ignored: each is switched on if the fields need it.
	Symbols symbolize.Options

	// Header starts the text with comments that describe the recording (--header).
	Header bool
	// MmapEvents adds a line for each mapping of memory (--show-mmap-events).
	MmapEvents bool
	// TaskEvents adds a line when a thread starts, is renamed or exits (--show-task-events).
	TaskEvents bool
	// SwitchEvents adds a line for each context switch (--show-switch-events).
	SwitchEvents bool
	// LostEvents adds a line where the kernel dropped records (--show-lost-events).
	LostEvents bool

	// PIDs and TIDs keep only the samples of these processes and threads, unless they are empty (--pid, --tid).
	PIDs, TIDs []int32
	// Comms keeps only the samples of threads with these names, unless it is empty (--comms).
	Comms []string
	// DSOs keeps only the samples that were taken in these programs and libraries, unless it
	// is empty. Each is a path or a base name (--dsos).
	DSOs []string
	// CPUs keeps only the samples and records of some CPUs, such as "0,2-3" (--cpu).
	CPUs string
	// Time keeps only the samples of some times (--time). "1.5,2 3," is from 1.5 to 2 seconds
	// and from 3 on, by the printed times. "10%/2" is the second tenth of the recording,
	// and "0%-10%,30%-40%" the first and the fourth.
	Time string

	// Warn, if not nil, is called once the text is written, with one message for each thing that
	// is missing from it: the samples of guests, the outer frames of stacks, or the names of functions.
	// [session.Session.Warnings] has the rest.
	Warn func(message string)
}

// CheckFields returns an error if a value for [Options.Fields] is malformed or names a field that
// is unknown or not supported. [Write] checks that too, and also that the recording has the fields.
func CheckFields(fields []string) error {
	_, err := parseFields(fields)
	return err
}
