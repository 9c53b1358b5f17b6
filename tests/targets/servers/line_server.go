// Answers each line with a line, as line_server.c does.
package main

import (
	"bufio"
	"fmt"
	"net"
	"time"
)

//go:noinline
func rebuildIndex() {
	for start := time.Now(); time.Since(start) < 80*time.Millisecond; {
	}
}

func serve(connection net.Conn) {
	defer connection.Close()
	for lines := bufio.NewScanner(connection); lines.Scan(); {
		if lines.Text() == "slow" {
			rebuildIndex()
		}
		fmt.Fprintln(connection, "ok")
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		connection, err := listener.Accept()
		if err != nil {
			panic(err)
		}
		go serve(connection)
	}
}
