//go:build !amd64 && !arm64

package simd

func fastest() kernels { return portable }

func prefetch([]float32) {}
