// Package pt decodes the packets of Intel Processor Trace.
//
// Feed the Data of one stream's AUXTRACE records to a [Decoder] to get each
// [Packet]. It does not follow the control flow, which takes the traced code.
package pt
