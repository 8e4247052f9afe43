package fault

import "errors"

// ErrBusy is how an attempt fails to take a lock that another process holds.
var ErrBusy = errors.New("mishap: injected busy database")

var storeBusy = &Fault{
	Name: "store-busy", Layer: Orchestration, On: []Role{OnLock}, Span: Lasting, Err: ErrBusy, OnRequest: true,
	Summary: "another process holds the write lock of an SQLite database, for a while or for good",
	Apply:   storeError("the database was locked"),
}
