package export

import (
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// maxDataSrcTexts bounds a cache that starts afresh when it is full. A real processor has a few dozen sources.
const maxDataSrcTexts = 1024

// appendDataSrc appends the keys data_src and data_src_names, as perfdump records has them.
func (p *jsonPrinter) appendDataSrc(b []byte, src records.DataSrc) []byte {
	if known, ok := p.dataSrcTexts[src]; ok {
		return append(b, known...)
	}

	made := appendQuotedHex([]byte(`,"data_src":`), uint64(src))
	made = append(made, `,"data_src_names":{`...)
	for part := range strings.FieldsSeq(src.String()) {
		key, names, _ := strings.Cut(part, "=")
		made = appendKey(made, key)
		made = text.Quote(made, names)
	}
	made = append(made, '}')

	if p.dataSrcTexts == nil || len(p.dataSrcTexts) == maxDataSrcTexts {
		p.dataSrcTexts = map[records.DataSrc][]byte{}
	}
	p.dataSrcTexts[src] = made
	return append(b, made...)
}

// A branchEnd has the values of JSON that describe where a branch starts or lands.
type branchEnd struct{ address, symbol, dso []byte }

func (p *jsonPrinter) appendBranches(b []byte, s *pipeline.Sample) []byte {
	b = append(b, `,"branch_stack":[`...)
	for i := range s.Record.BranchStack {
		branch := &s.Record.BranchStack[i]
		b = appendSeparator(b)

		from := p.branchEndAt(s, branch.From)
		b = appendValue(b, `{"from":`, from.address)
		b = appendValue(b, `,"from_symbol":`, from.symbol)
		b = appendValue(b, `,"from_dso":`, from.dso)

		to := p.branchEndAt(s, branch.To)
		b = appendValue(b, `,"to":`, to.address)
		b = appendValue(b, `,"to_symbol":`, to.symbol)
		b = appendValue(b, `,"to_dso":`, to.dso)

		b = appendBranchFlags(b, branch)
		b = append(b, '}')
	}
	return append(b, ']')
}

func appendValue(b []byte, prefix string, value []byte) []byte {
	b = append(b, prefix...)
	return append(b, value...)
}

// branchEndAt describes an address of a branch. The next call may overwrite the result.
func (p *jsonPrinter) branchEndAt(s *pipeline.Sample, address uint64) *branchEnd {
	if p.branchEnds == nil {
		p.branchEnds = new(pipeline.FrameCache[branchEnd])
	}

	f := branchFrame(s, address)
	end, cached := p.branchEnds.Get(f)
	if !cached {
		end.address = appendQuotedHex(end.address[:0], address)
		end.symbol = text.Quote(end.symbol[:0], symbolName(p.names.Lookup(f)))
		end.dso = text.Quote(end.dso[:0], dsoName(f))
	}
	return end
}

// branchFrame finds an address in the process or else in its kernel, since a branch has no mode of its own.
func branchFrame(s *pipeline.Sample, address uint64) session.Frame {
	modes := [...]records.Misc{records.ModeUser, records.ModeKernel}
	if replay.IsGuestMode(s.Record.Misc.Mode()) {
		modes = [...]records.Misc{records.ModeGuestUser, records.ModeGuestKernel}
	}

	for _, mode := range modes {
		if m := s.Maps.Find(mode, address); m != nil {
			return session.Frame{Address: address, Map: m, Mode: mode}
		}
	}
	return session.Frame{Address: address}
}

// appendBranchFlags uses the kernel's names. What few processors give is left out where it is zero.
func appendBranchFlags(b []byte, branch *records.Branch) []byte {
	b = append(b, `,"mispred":`...)
	b = strconv.AppendBool(b, branch.Mispredicted)
	b = append(b, `,"predicted":`...)
	b = strconv.AppendBool(b, branch.Predicted)
	b = append(b, `,"in_tx":`...)
	b = strconv.AppendBool(b, branch.InTx)
	b = append(b, `,"abort":`...)
	b = strconv.AppendBool(b, branch.Abort)
	b = append(b, `,"cycles":`...)
	b = strconv.AppendUint(b, uint64(branch.Cycles), 10)
	b = append(b, `,"type":`...)
	b = text.Quote(b, branch.Type.String())

	if branch.NotTaken {
		b = append(b, `,"not_taken":true`...)
	}
	b = appendUnlessZero(b, `,"new_type":`, branch.NewType)
	b = appendUnlessZero(b, `,"spec":`, branch.Spec)
	b = appendUnlessZero(b, `,"priv":`, branch.Priv)
	if branch.Counters != 0 {
		b = append(b, `,"counters":`...)
		b = appendQuotedHex(b, branch.Counters)
	}
	return b
}

func appendUnlessZero(b []byte, prefix string, value uint8) []byte {
	if value == 0 {
		return b
	}
	b = append(b, prefix...)
	return strconv.AppendUint(b, uint64(value), 10)
}
