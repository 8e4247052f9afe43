package event

// IsTraced reports whether a tool's request is known only from a span. It shows that a call was made, but
// cannot be replayed. Its body, if it has one, is the arguments of the tool that made it.
func (r *Request) IsTraced() bool { return r.Guess != nil && r.Guess.Code == CodeTracedCall }

// IsPartial reports whether an import lacks some of what a request carried, which may be its idempotency key.
func (r *Request) IsPartial() bool {
	return r.IsTraced() || r.Guess != nil && r.Guess.Code == CodeHeadersMissing
}
