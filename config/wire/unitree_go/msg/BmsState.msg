uint8 version_high
uint8 version_low
uint8 status
uint8 soc  # percent
int32 current
uint16 cycle
int8[2] bq_ntc
int8[2] mcu_ntc
uint16[15] cell_vol
