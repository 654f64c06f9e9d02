// Package mapping relates the columns that a query reads to those that a file was written with.
package mapping
