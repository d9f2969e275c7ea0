-- CreateTable
CREATE TABLE "ClockReading" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "trustedAt" DATETIME NOT NULL,
    "doubtedAt" DATETIME
);
