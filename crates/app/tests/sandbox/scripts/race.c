// Opens a path 100,000 times while threads flip the path's text and a link on the way. Prints what the opens read.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile char path[16] = "README";

static void *flip_text(void *unused) {
  for (unsigned turn = 0;; turn++) {
    strcpy((char *)path, (const char *[]){"README", ".env", "flip/file", "link"}[turn % 4]);
    if (turn % 1001 == 0) usleep(10);
  }
}

static void *flip_links(void *unused) {
  for (;; usleep(100)) {
    renameat2(AT_FDCWD, "link", AT_FDCWD, "other-link", RENAME_EXCHANGE);
    renameat2(AT_FDCWD, "flip", AT_FDCWD, "other-flip", RENAME_EXCHANGE);
  }
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, flip_text, NULL);
  pthread_create(&thread, NULL, flip_links, NULL);
  int harmless = 0, leaks = 0;
  for (int turn = 0; turn < 100000; turn++) {
    char text[8] = "";
    int file = open((char *)path, O_RDONLY);
    if (file >= 0 && read(file, text, 7) > 0) *(strcmp(text, "made-up") ? &harmless : &leaks) += 1;
    close(file);
  }
  printf("%d %d\n", harmless, leaks);
}
