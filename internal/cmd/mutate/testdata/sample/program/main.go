package main

import "sample"

func main() { print(sample.Hide("secret")) }
