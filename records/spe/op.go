package spe

// An Op is the type of an operation.
type Op struct {
	Class    Class
	Subclass uint8
}

// A Class is the main type of an operation.
type Class uint8

// The classes. Their numbers are one above the packet's.
const (
	ClassNone Class = iota
	ClassOther
	ClassLoadStore
	ClassBranch
)

// The bits of Subclass for [ClassOther].
const (
	otherKindMask = 0x89
	otherSVE      = 0x08
	otherSME      = 0x88
)

// The bits of Subclass for [ClassLoadStore]. Each kind of access has a mask and a value under that mask.
const (
	accessStore = 0x01

	accessSIMDMask     = 0xfe
	accessSIMD         = 0x04
	accessSVEMask      = 0x0a
	accessSVE          = 0x08
	accessExtendedMask = 0xe2
	accessExtended     = 0x02

	// An extended access has any of these.
	extendedAtomic    = 0x04
	extendedExclusive = 0x08
	extendedOrdered   = 0x10 // it acquires or releases
)

// The bits of Subclass for [ClassBranch].
const (
	branchConditional = 0x01
	branchIndirect    = 0x02

	branchKindMask = 0x18
	branchCall     = 0x08
	branchReturn   = 0x10
)

// String returns text such as "load", "load acquire", "store simd" or "branch conditional".
func (o Op) String() string {
	switch o.Class {
	case ClassOther:
		return otherName(o.Subclass)
	case ClassLoadStore:
		return accessName(o.Subclass)
	case ClassBranch:
		return branchName(o.Subclass)
	}
	return ""
}

func otherName(subclass uint8) string {
	switch subclass & otherKindMask {
	case otherSVE:
		return "other sve"
	case otherSME:
		return "other sme"
	}
	return "other"
}

func accessName(subclass uint8) string {
	name := "load"
	if subclass&accessStore != 0 {
		name = "store"
	}

	switch {
	case subclass&accessSIMDMask == accessSIMD:
		name += " simd"
	case subclass&accessSVEMask == accessSVE:
		name += " sve"
	case subclass&accessExtendedMask == accessExtended:
		name += extendedSuffix(subclass)
	}
	return name
}

// extendedSuffix names the properties of an extended access, each after a space.
func extendedSuffix(subclass uint8) string {
	var suffix string
	isAtomic := subclass&extendedAtomic != 0
	if isAtomic {
		suffix += " atomic"
	}
	if subclass&extendedExclusive != 0 {
		suffix += " exclusive"
	}

	switch {
	case subclass&extendedOrdered == 0:
		return suffix
	case isAtomic:
		return suffix + " acquire/release" // it both loads and stores, and the packet does not say which
	case subclass&accessStore != 0:
		return suffix + " release"
	default:
		return suffix + " acquire"
	}
}

func branchName(subclass uint8) string {
	name := "branch"
	if subclass&branchConditional != 0 {
		name += " conditional"
	}
	if subclass&branchIndirect != 0 {
		name += " indirect"
	}

	switch subclass & branchKindMask {
	case branchCall:
		name += " call"
	case branchReturn:
		name += " return"
	}
	return name
}
