[ ! -d expat ] || cd expat
instrument -Ilib -I/usr/include/x86_64-linux-gnu -DHAVE_EXPAT_CONFIG_H lib/xmlparse.c lib/xmlrole.c lib/xmltok.c
