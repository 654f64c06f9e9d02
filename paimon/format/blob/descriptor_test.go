package blob

import "testing"

func FuzzDescriptor(f *testing.F) {
	current := Descriptor{URI: "s3://bucket/picture", Offset: 4, Length: ToEnd}.Append(nil)
	f.Add(current)
	f.Add(current[:len(current)-1])
	f.Add(append([]byte{1}, current[1+len(descriptorMagic):]...))
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := ParseDescriptor(data)
		if err != nil {
			return
		}
		if again, err := ParseDescriptor(d.Append(nil)); err != nil || again != d || d.Offset < 0 || d.Length < ToEnd {
			t.Errorf("%+v comes back as %+v, %v", d, again, err)
		}
	})
}
