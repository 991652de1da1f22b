package generate

import (
	"encoding/binary"

	"github.com/goperfdata/go-perfdata/records"
)

// dummyTime is that of the off-CPU samples which perf appends to a recording.
const dummyTime = 0xffffffff00000000

func (s *story) userAddress() uint64 {
	return userBase + s.random.Uint64N(slotCount*slotSize)
}

// kernelAddress returns an address in the kernel's image or, less often, in a module.
func (s *story) kernelAddress() uint64 {
	if s.oneIn(4) {
		return s.moduleStart(s.random.IntN(len(modules))) + s.random.Uint64N(slotSize)
	}
	return s.kernelStart + s.random.Uint64N(kernelSize)
}

// userStack returns one to three user addresses.
func (s *story) userStack() records.Callchain {
	var stack records.Callchain
	for range 1 + s.random.IntN(3) {
		stack = append(stack, s.userAddress())
	}
	return stack
}

// markedUserStack is userStack behind the marker that a callchain has for it.
func (s *story) markedUserStack() records.Callchain {
	return append(records.Callchain{uint64(records.ContextUser)}, s.userStack()...)
}

// newSample returns a user-mode sample with the fields that most events have.
func (s *story) newSample(event int, t task) *records.Sample {
	return &records.Sample{
		Misc:   records.ModeUser,
		Event:  event,
		IP:     s.userAddress(),
		PID:    t.pid,
		TID:    t.tid,
		Time:   s.tick(),
		CPU:    s.random.Int32N(cpuCount),
		Period: 1 + s.random.Uint64N(1000),
	}
}

// kernelSample returns a sample of the clock whose callchain still lacks its user part.
func (s *story) kernelSample(t task) *records.Sample {
	sample := s.newSample(0, t)
	sample.Misc = records.ModeKernel
	sample.IP = s.kernelAddress()
	sample.Callchain = records.Callchain{uint64(records.ContextKernel), sample.IP, s.kernelAddress()}
	return sample
}

func (s *story) sampleClock(t task) {
	if s.oneIn(3) {
		sample := s.kernelSample(t)
		sample.Callchain = append(sample.Callchain, s.markedUserStack()...)
		s.add(sample)
		return
	}

	sample := s.newSample(0, t)
	sample.Callchain = s.markedUserStack()
	sample.IP = sample.Callchain[1]
	s.add(sample)
}

// sampleDeferred is one visit to the kernel. Its samples share the
// user stack that is taken on the way out, and one may come after that.
func (s *story) sampleDeferred(t task) {
	s.cookie++
	addSample := func() {
		sample := s.kernelSample(t)
		sample.Callchain = append(sample.Callchain, uint64(records.ContextUserDeferred), s.cookie)
		s.add(sample)
	}

	for range 1 + s.random.IntN(2) {
		addSample()
	}
	if other := pick(s, s.alive); other.pid != t.pid {
		s.sampleClock(other)
	}
	if s.oneIn(4) {
		s.exec(t)
	}
	if s.oneIn(10) {
		return // the stack is lost
	}

	s.add(&records.CallchainDeferred{Misc: records.ModeUser, Cookie: s.cookie, IPs: s.userStack(), SampleID: s.trailer(t)})
	if s.oneIn(4) {
		addSample()
	}
}

// sampleGroup reads both counters of the group. The second does not always move.
func (s *story) sampleGroup(t task) {
	s.totals[0] += 1 + s.random.Uint64N(1000)
	s.totals[1] += s.random.Uint64N(3)

	sample := s.newSample(s.events.leader, t)
	for i, total := range s.totals {
		sample.Read.Values = append(sample.Read.Values, records.Count{Value: total, ID: idOf(s.events.leader + i)})
	}
	s.add(sample)
}

func (s *story) sampleBare(task) {
	s.add(&records.Sample{Misc: records.ModeKernel, Event: s.events.bare, IP: s.kernelAddress(), Time: s.tick()})
}

// sampleUserOnly samples the event that excludes the kernel. Half of its samples leak a kernel address.
func (s *story) sampleUserOnly(t task) {
	sample := s.newSample(s.events.userOnly, t)
	if s.oneIn(2) {
		sample.IP = s.kernelAddress()
	}
	s.add(sample)
}

// sampleOffCPU describes the time that t was away, in a sample whose own fields name any task.
func (s *story) sampleOffCPU(t task) {
	sample := s.newSample(s.events.offCPU, pick(s, s.alive))
	sample.Raw = s.offCPUData(t)
	s.add(sample)
}

// sumUpOffCPU ends all tasks but one, and then adds a sample for each at the dummy time.
func (s *story) sumUpOffCPU() {
	tasks := append([]task{}, s.alive...)
	for _, t := range tasks {
		s.exit(t)
	}
	s.add(&records.FinishedRound{})

	for i, t := range tasks {
		s.add(&records.Sample{
			Misc:  records.ModeUser,
			Event: s.events.offCPU,
			Time:  dummyTime + uint64(i),
			Raw:   s.offCPUData(t),
		})
	}
}

// offCPUData returns the raw data of an off-CPU sample: task, period, callchain and cgroup.
func (s *story) offCPUData(t task) []byte {
	order := binary.LittleEndian
	chain := s.markedUserStack()

	raw := order.AppendUint32(nil, uint32(t.pid))
	raw = order.AppendUint32(raw, uint32(t.tid))
	raw = order.AppendUint64(raw, 1+s.random.Uint64N(1e9))
	raw = order.AppendUint64(raw, uint64(len(chain)))
	for _, address := range chain {
		raw = order.AppendUint64(raw, address)
	}
	raw = order.AppendUint64(raw, 0)
	return order.AppendUint32(raw, 0) // with the size before it, the data fills whole words
}
