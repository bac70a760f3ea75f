float32 lx
float32 ly
float32 rx
float32 ry
uint16 keys
