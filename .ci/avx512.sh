# The engine with AVX-512, which QEMU lacks. Bochs boots Debian's kernel on an emulated Skylake-X,
# with the check program in its initial file system and a serial port for the output.
source .ci/common.sh

native_check avx512 avx512 -DCMAKE_EXE_LINKER_FLAGS=-static
cd "$WORK/avx512"
mkdir disc root

apt-get -qq -o APT::Sandbox::User=root -o Acquire::Retries=3 download \
  "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2 }')"
dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >disc/linux

cp check_avx512 /bin/busybox root
cat >root/init <<'END'
#!/busybox sh
/check_avx512
echo "exit status $?"
/busybox stty onlcr # waits until the output has been sent
/busybox poweroff -f
END
chmod +x root/init
(cd root && find . | cpio --quiet --create --format newc) >disc/initrd

# Bochs gives a size for the compacted register state that makes Linux turn AVX off altogether.
echo "default linux initrd=initrd console=ttyS0,115200 quiet nokaslr mitigations=off" \
  "cryptomgr.notests clearcpuid=xsaves,xsavec,pku" >disc/isolinux.cfg
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
genisoimage -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc

cat >bochsrc <<'END'
megs: 256
cpu: model=corei7_skylake_x, ips=50000000, reset_on_triple_fault=0
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
display_library: term
sound: driver=dummy
speaker: enabled=0
panic: action=fatal
END
echo continue >debugger
# Bochs reports even a clean power-off as a failure, so the serial output decides.
TERM=vt100 timeout -s KILL 600 bochs -q -f bochsrc -rc debugger </dev/null >bochs.log 2>&1 || true
tr -d '\r' <serial.txt | tee output.txt || tail bochs.log
grep -qx '512-bit vectors on a processor with avx512' output.txt
grep -qx 'exit status 0' output.txt
