// Package private lets our packages call each other in ways that are no part of the API.
//
// A public type embeds a [Part], under an unexported alias. The value in the Part has the methods
// that users must not see. [Of] returns it, and only packages of this module can import Of:
//
//	private.Of(s).ReadAhead(settle)
package private

// A Part holds the private side of the type that embeds it.
type Part[T any] struct{ side T }

// NewPart returns a Part that holds side.
func NewPart[T any](side T) Part[T] { return Part[T]{side: side} }

func (p *Part[T]) privateSide() T { return p.side }

// Of returns the private side of a value that embeds a [Part].
func Of[T any](owner interface{ privateSide() T }) T { return owner.privateSide() }
