package cli

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// smallHeap is about what the scan of a common operator comes to hold.
const smallHeap = 96 << 20

// spareCollections lets a small heap grow to smallHeap between collections, where the runtime would collect it twenty times.
// It returns once the runtime's default allows as much. It polls, because a cleanup runs too late when every core is busy.
func spareCollections() {
	const defaultPercent, leastHeap = 100, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for set := 0; set != defaultPercent; time.Sleep(10 * time.Millisecond) {
		metrics.Read(live)
		growth := int(100*smallHeap/max(live[0].Value.Uint64(), leastHeap)) - 100 //nolint:gosec // It is at most 2,400.
		if percent := max(growth, defaultPercent); percent != set {
			set = percent
			debug.SetGCPercent(percent)
		}
	}
}
