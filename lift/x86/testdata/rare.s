# Instructions that x86asm lacks or gets wrong.
.intel_syntax noprefix
endbr64
endbr32
rdsspq rax
rdsspd r9d
incsspq rcx
rstorssp [rax+8]
saveprevssp
adcx rax, r9
adcx r10d, [rip+0x40]
adox eax, [rbx+r9*4-8]
adox r8, rdx
rdseed r11
rdseed ax
rdpid rax
rdpkru
wrpkru
serialize
clflushopt [rax]
clwb [r8+1]
prefetch [rax]
ud0 eax, [rax+1]
ud1 eax, [eax+0x16]
vzeroupper
vzeroall
vmovdqu ymm1, [rip+0x40]
vmovdqu ymm1, fs:[rax]
vmovdqu xmm9, [r8d+ecx*2+4]
vpshufd ymm1, [rip-0x40], 3
vmovdqu64 zmm17, [rip+0x40]
vpgatherdd ymm1, [rax+ymm4*4], ymm2
vpgatherdq ymm1, [rax+xmm12*8+8], ymm2
vpgatherqd xmm1, [r9+ymm3*4], xmm2
vpgatherdd zmm1{k1}, [rax+zmm20*4+8]
vpscatterdq [rax+ymm9*8]{k1}, zmm1
shlx rax, [rip+0x40], rcx
vfmaddsubps ymm1, ymm2, [rax], ymm9
vfnmsubpd xmm1, xmm2, xmm3, [rip+0x40]
vfmsubss xmm1, xmm2, xmm3, [rax]
fbld [rax]
fbstp [rax]
clflush [rax]
prefetchw [rax]
