-- CreateTable
CREATE TABLE "WaitingImagePart" (
    "sha256" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "WaitingImagePart_pkey" PRIMARY KEY ("sha256","position")
);
