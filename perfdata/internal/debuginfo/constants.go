package debuginfo

// The numbers here are those of the DWARF 5 standard, chapter 7, and of GNU's extensions.

// A tag says what an entry describes (DW_TAG_*).
type tag uint16

const (
	tagArray       tag = 0x01
	tagEnumeration tag = 0x04
	tagStructure   tag = 0x13
	tagSubroutine  tag = 0x15 // a function's type
	tagUnion       tag = 0x17
	tagInlinedCall tag = 0x1d
	tagSubprogram  tag = 0x2e
	tagCallSite    tag = 0x48
	tagGNUCallSite tag = 0x4109
)

// An attribute names a property of an entry (DW_AT_*).
type attribute uint16

const (
	attrSibling          attribute = 0x01
	attrName             attribute = 0x03
	attrStmtList         attribute = 0x10
	attrLowPC            attribute = 0x11
	attrHighPC           attribute = 0x12
	attrLanguage         attribute = 0x13
	attrCompDir          attribute = 0x1b
	attrAbstractOrigin   attribute = 0x31
	attrDeclLine         attribute = 0x3b
	attrSpecification    attribute = 0x47
	attrRanges           attribute = 0x55
	attrCallColumn       attribute = 0x57
	attrCallFile         attribute = 0x58
	attrCallLine         attribute = 0x59
	attrLinkageName      attribute = 0x6e
	attrStrOffsetsBase   attribute = 0x72
	attrAddrBase         attribute = 0x73
	attrRnglistsBase     attribute = 0x74
	attrDwoName          attribute = 0x76
	attrMIPSLinkageName  attribute = 0x2007
	attrGNUDwoName       attribute = 0x2130
	attrGNUDwoID         attribute = 0x2131
	attrGNURangesBase    attribute = 0x2132
	attrGNUAddrBase      attribute = 0x2133
	attrGNUDiscriminator attribute = 0x2136
)

// A form says how a value is stored (DW_FORM_*).
type form uint16

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef1          form = 0x11
	formRef2          form = 0x12
	formRef4          form = 0x13
	formRef8          form = 0x14
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formRefSup4       form = 0x1c
	formStrpSup       form = 0x1d
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formRefSig8       form = 0x20
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
	formRefSup8       form = 0x24
	formStrx1         form = 0x25
	formStrx2         form = 0x26
	formStrx3         form = 0x27
	formStrx4         form = 0x28
	formAddrx1        form = 0x29
	formAddrx2        form = 0x2a
	formAddrx3        form = 0x2b
	formAddrx4        form = 0x2c
	formGNUAddrIndex  form = 0x1f01
	formGNUStrIndex   form = 0x1f02
	formGNURefAlt     form = 0x1f20
	formGNUStrpAlt    form = 0x1f21
)

// The kinds of unit that have more in their header (DW_UT_*).
const (
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

// The versions of C (DW_LANG_*).
const (
	languageC89 = 0x01
	languageC   = 0x02
	languageC99 = 0x0c
	languageC11 = 0x1d
	languageC17 = 0x2c
)

// The entries of a range list (DW_RLE_*).
const (
	rangeEndOfList = iota
	rangeBaseAddressx
	rangeStartxEndx
	rangeStartxLength
	rangeOffsetPair
	rangeBaseAddress
	rangeStartEnd
	rangeStartLength
)

// The standard opcodes of a line program that matter here (DW_LNS_*).
const (
	lineExtended       = 0
	lineCopy           = 1
	lineAdvancePC      = 2
	lineAdvanceLine    = 3
	lineSetFile        = 4
	lineSetColumn      = 5
	lineConstAddPC     = 8
	lineFixedAdvancePC = 9
)

// The extended opcodes of a line program (DW_LNE_*).
const (
	lineEndSequence      = 1
	lineSetAddress       = 2
	lineSetDiscriminator = 4
)

// The fields of a line table's directories and files (DW_LNCT_*).
const (
	contentPath      = 1
	contentDirectory = 2
)

// The columns of a .dwp file's index (DW_SECT_*).
const (
	columnInfo       = 1
	columnAbbrev     = 3
	columnStrOffsets = 6
	columnRnglists   = 8 // in version 5 only
)
