instrument cJSON.c -lm
