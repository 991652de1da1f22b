package session_test

import (
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// inGuest gives a record the CPU mode and the id of a guest.
func inGuest(mode records.Misc, id uint64, body records.Body) records.Body {
	switch b := body.(type) {
	case *records.Comm:
		b.Misc, b.SampleID.ID = mode, id
	case *records.Exit:
		b.Misc, b.SampleID.ID = mode, id
	case *records.Mmap2:
		b.Misc, b.SampleID.ID = mode, id
	case *records.Sample:
		b.Misc, b.ID = mode, id
	}
	return body
}

// This is what perf inject --guest-data writes.
func TestGuestsAndTheHostHaveTheirOwnPIDs(t *testing.T) {
	const user, kernel = records.ModeGuestUser, records.ModeGuestKernel
	meta := clock(0, &features.NrCPUs{Available: 2, Online: 2})
	meta.Events[0].IDs = []uint64{1, 2, 3}
	all := bodies{
		&records.IDIndex{
			Entries: []records.IDIndexEntry{{ID: 1, TID: -1}, {ID: 2, Idx: 1, TID: 500}, {ID: 3, Idx: 2, TID: 600}},
			Guests:  []records.IDIndexGuest{{VCPU: -1}, {MachinePID: 500}, {MachinePID: 600}},
		},
		comm(1, 7, 7, "hostd"),
		mmap(2, 7, 0x1000, 0x1000, 0, "/hostd"),
		mmap(2, -1, kernelText, 0x1000, kernelText, "[kernel.kallsyms]_text"),
		inGuest(user, 2, comm(3, 7, 7, "first")),
		inGuest(user, 2, mmap(4, 7, 0x1000, 0x1000, 0, "/first")),
		inGuest(kernel, 2, mmap(4, -1, kernelText, 0x1000, kernelText, "[kernel.kallsyms]_text")),
		inGuest(user, 3, comm(5, 7, 7, "second")),
		inGuest(user, 3, mmap(6, 7, 0x1000, 0x1000, 0, "/second")),

		sample(7, 7, 7, 0x1001),
		inGuest(user, 2, sample(8, 7, 7, 0x1002)),
		inGuest(user, 3, sample(9, 7, 7, 0x1003)),
		inGuest(kernel, 2, sample(10, 7, 7, kernelText+4)),
		sample(11, 7, 7, kernelText+5),
	}
	expect(t, start(t, meta, nil, all), where,
		"hostd /hostd+1", "first /first+2", "second /second+3",
		"first [guest.kernel.kallsyms.500]+ffffffff81000004", "hostd [kernel.kallsyms]+ffffffff81000005")

	t.Run("as in perf", func(t *testing.T) {
		path := store(t, marshal(t, meta, nil, all))
		perf, err := perfRows(t, "7.3", path, meta.Events)
		if err != nil {
			t.Fatal(err)
		}
		compare(t, ownRows(t, open(t, path), false), perf, withoutSymbols)
	})
}

func TestAGuestsCallchainIsInTheGuest(t *testing.T) {
	all := bodies{
		mmap(1, 7, 0x1000, 0x1000, 0, "/hostd"),
		inGuest(records.ModeGuestUser, 1, mmap(2, 7, 0x1000, 0x1000, 0, "/guestd")),
		inGuest(records.ModeGuestUser, 1, sample(3, 7, 7, 0x1001, inUser, 0x1001, 0x1002)),
	}
	expect(t, start(t, clock(header.SampleCallchain), nil, all), where, ":7 /guestd+1 /guestd+2")
}

// This is what perf kvm --guest record writes: samples have the pid of the hypervisor.
func TestSamplesThatTheHostTookOfGuests(t *testing.T) {
	guestKernel := func(pid int32, name string) records.Body {
		return inGuest(records.ModeGuestKernel, 1, mmap(2, pid, kernelText, 0x1000, kernelText, name))
	}
	all := bodies{
		comm(1, 500, 500, "qemu"), comm(1, 600, 600, "crosvm"), mmap(1, 500, 0x1000, 0x1000, 0, "/qemu"),
		guestKernel(0, "[guest.kernel.kallsyms]_text"), guestKernel(600, "[guest.kernel.kallsyms.600]_text"),
		inGuest(records.ModeGuestKernel, 1, sample(3, 500, 500, kernelText+1)),
		inGuest(records.ModeGuestKernel, 1, sample(4, 600, 600, kernelText+2)),
		inGuest(records.ModeGuestUser, 1, sample(5, 500, 500, 0x1003)),
	}
	expect(t, start(t, clock(0), nil, all), where,
		"qemu [guest.kernel.kallsyms]+ffffffff81000001", "crosvm [guest.kernel.kallsyms.600]+ffffffff81000002", "qemu 1003")
}
