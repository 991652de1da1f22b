package textform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// maskBits is the number of registers that a mask can select.
const maskBits = 64

// registerNames returns the name of each bit of a register mask on the recording's architecture.
func registerNames(set features.Set, abi records.ABI) ([]string, error) {
	machine := replay.Arch(set)
	if machine.Family == arch.Unknown {
		return nil, errors.New(`names of registers need a known architecture, as in {"feature": "ARCH", "arch": "x86_64"}`)
	}

	names := make([]string, maskBits)
	for bit := range names {
		names[bit] = machine.RegisterName(bit, abi)
	}
	return names, nil
}

// resolveMask replaces the names in a register mask of an attr by a number.
func resolveMask(attr object, key string, set features.Set) error {
	if _, hasNames := wire.Name(attr.get(key)); !hasNames {
		return nil
	}

	var abi records.ABI
	if attr.number("sample_simd_regs_enabled") != 0 {
		abi = records.ABISIMD
	}
	names, err := registerNames(set, abi)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}

	var mask uint64
	c := wire.Parser(attr.json(), nil)
	wire.Flags(&c, key, &mask, maskBits/8, names)
	attr.setNumber(key, mask)
	return c.Err()
}

// hasNamedRegisters reports whether the value of regs_user or regs_intr has an object in place of the list.
func hasNamedRegisters(value []byte) bool { return isObject(parseObject(value).get("regs")) }

// resolveRegisters replaces the named registers under a key of a sample by a list in the order of the mask.
func (n *namespace) resolveRegisters(sample object, key string, mask uint64) error {
	if !hasNamedRegisters(sample.get(key)) {
		return nil
	}
	block := parseObject(sample.get(key))
	if !block.has("abi") {
		block.setNumber("abi", uint64(nativeABI(n.meta.Features)))
	}
	if mask == 0 {
		return fmt.Errorf("%s.regs: the event's attr selects no register; name them in its sample_%s", key, key)
	}
	names, err := registerNames(n.meta.Features, records.ABI(block.number("abi")))
	if err != nil {
		return fmt.Errorf("%s.regs: %w", key, err)
	}

	given := parseObject(block.get("regs"))
	for i := range given {
		name := strings.ToLower(given[i].Key) // perf prints those of x86 in capitals
		given[i].Key = name
		if bit := slices.Index(names, name); bit >= 0 && mask&(1<<bit) == 0 {
			return fmt.Errorf("%s.regs.%s: is not in the event's sample_%s, which is %s",
				key, name, key, wire.FlagNames(mask, names))
		}
	}

	var values [][]byte
	c := wire.Parser(given.json(), nil)
	for bit, name := range names {
		if mask&(1<<bit) != 0 {
			var value uint64
			c.Hex(name, &value)
			values = append(values, fmt.Append(nil, value))
		}
	}
	if err := endLine(&c); err != nil {
		return fmt.Errorf("%s.regs.%w", key, err)
	}

	block.set("regs", joinList(values))
	sample.set(key, block.json())
	return nil
}

// nativeABI returns the ABI of a task that has the word size of the kernel.
func nativeABI(set features.Set) records.ABI {
	if replay.Arch(set).Is32 {
		return records.ABI32
	}
	return records.ABI64
}
