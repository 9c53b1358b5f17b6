// Works on the system's stack: in the runtime, in the vdso and in C.
package main

// static __attribute__((noinline)) void in_c(void) {
//   for (volatile int i = 0; i < 100000; ++i) {}
// }
// static void enters_c(void) { in_c(); __asm__ volatile(""); }
import "C"

import (
	"runtime"
	"syscall"
	"time"
)

func forCPUTime(work func()) {
	used := func() int64 {
		var usage syscall.Rusage
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	for end := used() + 300e6; used() < end; {
		work()
	}
}

var trace = make([]byte, 4096)

//go:noinline
func printsItsStack() {
	for i := 0; i < 100; i++ {
		runtime.Stack(trace, false)
	}
}

//go:noinline
func readsTheClock() {
	for i := 0; i < 10000; i++ {
		time.Now()
	}
}

//go:noinline
func callsC() { C.enters_c() }

//go:noinline
func yields() {
	for i := 0; i < 1000; i++ {
		runtime.Gosched()
	}
}

type node struct{ next *node }

var list *node

func main() {
	forCPUTime(printsItsStack)
	forCPUTime(readsTheClock)
	forCPUTime(callsC)
	forCPUTime(yields)
	for i := 0; i < 300000; i++ {
		list = &node{list}
	}
	forCPUTime(runtime.GC)
}
