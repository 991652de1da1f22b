package perfetto

import (
	"encoding/binary"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields in Perfetto's messages, a group for each message.
const (
	tracePacket = 1

	packetFtraceBundle    = 1
	packetProcessTree     = 2
	packetTimestamp       = 8
	packetSequenceID      = 10
	packetTrackEvent      = 11
	packetInternedData    = 12
	packetSequenceFlags   = 13
	packetSystemInfo      = 45
	packetDefaults        = 59
	packetTrackDescriptor = 60
	packetPerfSample      = 66

	systemUtsname  = 1
	utsnameSysname = 1
	utsnameRelease = 3
	utsnameMachine = 4

	defaultsPerfSample = 12
	perfSampleTimebase = 1
	timebaseName       = 10

	internedFunctionName = 5
	internedFrame        = 6
	internedCallstack    = 7
	internedBuildID      = 16
	internedMappingPath  = 17
	internedMapping      = 19

	entryID     = 1 // of every interned message; 0 is not a valid id
	stringBytes = 2

	mappingBuildID = 2
	mappingPath    = 7

	frameFunctionName = 2
	frameMapping      = 3
	frameRelativePC   = 4

	callstackFrame = 2

	sampleCPU       = 1
	samplePID       = 2
	sampleTID       = 3
	sampleCallstack = 4
	sampleCPUMode   = 5
	sampleCount     = 6

	treeProcess = 1
	treeThread  = 2

	processPID     = 1
	processParent  = 2
	processCmdline = 3

	threadTID  = 1
	threadName = 2
	threadPID  = 3

	bundleCPU   = 1
	bundleEvent = 2

	ftraceTimestamp   = 1
	ftraceTID         = 2
	ftraceSchedSwitch = 4

	switchPrevComm     = 1
	switchPrevTID      = 2
	switchPrevPriority = 3
	switchPrevState    = 4
	switchNextComm     = 5
	switchNextTID      = 6
	switchNextPriority = 7

	trackUUID    = 1
	trackName    = 2
	trackThread  = 4
	trackParent  = 5
	trackCounter = 8

	trackThreadPID = 1
	trackThreadTID = 2

	eventAnnotation   = 4
	eventType         = 9
	eventTrack        = 11
	eventName         = 23
	eventCounterValue = 30

	annotationUint    = 3
	annotationInt     = 4
	annotationString  = 6
	annotationPointer = 7
	annotationName    = 10
)

// The flags of a packet. Perfetto drops, without a word, the samples of a sequence that never had stateCleared.
const (
	stateCleared = 1
	stateNeeded  = 2
)

// The types of a track event.
const (
	typeBegin   = 1
	typeEnd     = 2
	typeInstant = 3
	typeCounter = 4
)

// An encoder appends nested messages to one buffer. A message's length precedes it, so open
// leaves one byte for that, and close moves the few messages whose length needs more.
type encoder struct {
	buf    []byte
	starts []int // of the content of each open message
}

func (e *encoder) open(field protowire.Number) {
	e.buf = protowire.AppendTag(e.buf, field, protowire.BytesType)
	e.buf = append(e.buf, 0)
	e.starts = append(e.starts, len(e.buf))
}

func (e *encoder) close() {
	start := e.starts[len(e.starts)-1]
	e.starts = e.starts[:len(e.starts)-1]

	var room [binary.MaxVarintLen64]byte
	length := binary.AppendUvarint(room[:0], uint64(len(e.buf)-start))
	e.buf[start-1] = length[0]
	if len(length) > 1 {
		e.buf = slices.Insert(e.buf, start, length[1:]...)
	}
}

// uint is the hottest call of the format. Unlike protowire's, the varint of package binary is inlined.
func (e *encoder) uint(field protowire.Number, value uint64) {
	b := binary.AppendUvarint(e.buf, protowire.EncodeTag(field, protowire.VarintType))
	e.buf = binary.AppendUvarint(b, value)
}

func (e *encoder) int(field protowire.Number, value int32) { e.uint(field, uint64(value)) }

func (e *encoder) bytes(field protowire.Number, value []byte) {
	e.buf = protowire.AppendTag(e.buf, field, protowire.BytesType)
	e.buf = protowire.AppendBytes(e.buf, value)
}

// string keeps to UTF-8, as protobuf demands. The kernel cuts the name of a thread at any byte.
func (e *encoder) string(field protowire.Number, value string) {
	e.buf = protowire.AppendTag(e.buf, field, protowire.BytesType)
	e.buf = protowire.AppendString(e.buf, strings.ToValidUTF8(value, "\uFFFD"))
}

// openPacket names no clock: Perfetto drops all packets of a clock for which it has no snapshot.
func (e *encoder) openPacket(sequence, time uint64) {
	e.open(tracePacket)
	e.uint(packetTimestamp, time)
	e.uint(packetSequenceID, sequence)
}
