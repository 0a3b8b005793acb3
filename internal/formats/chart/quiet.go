package chart

import (
	"io"
	"log"
	"sync"
)

var helmLog struct {
	sync.Mutex
	users  int
	output io.Writer
}

// silenceHelm mutes the standard logger until the result is called. Helm prints
// its advice to chart authors there, and has no option against it.
func silenceHelm() (restore func()) {
	helmLog.Lock()
	defer helmLog.Unlock()
	if helmLog.users++; helmLog.users == 1 {
		helmLog.output = log.Writer()
		log.SetOutput(io.Discard)
	}
	return func() {
		helmLog.Lock()
		defer helmLog.Unlock()
		if helmLog.users--; helmLog.users == 0 {
			log.SetOutput(helmLog.output)
		}
	}
}
