package observe

// The tags of the stock programs' instructions that anything here reads.
const (
	systemCreate           = 0
	systemAssign           = 1
	systemTransfer         = 2
	systemCreateWithSeed   = 3
	systemAdvanceNonce     = 4
	systemWithdrawNonce    = 5
	systemInitializeNonce  = 6
	systemAuthorizeNonce   = 7
	systemAllocate         = 8
	systemAllocateWithSeed = 9
	systemAssignWithSeed   = 10
	systemTransferWithSeed = 11
	systemCreatePrefunded  = 13

	tokenInitializeMint     = 0
	tokenInitializeAccount  = 1
	tokenTransfer           = 3
	tokenApprove            = 4
	tokenRevoke             = 5
	tokenSetAuthority       = 6
	tokenMintTo             = 7
	tokenBurn               = 8
	tokenClose              = 9
	tokenFreeze             = 10
	tokenThaw               = 11
	tokenTransferChecked    = 12
	tokenApproveChecked     = 13
	tokenMintToChecked      = 14
	tokenBurnChecked        = 15
	tokenInitializeAccount2 = 16
	tokenInitializeAccount3 = 18
	tokenInitializeMint2    = 20
	tokenAccountSize        = 21
	tokenImmutableOwner     = 22
	tokenTransferFee        = 26
	tokenReallocate         = 29
	tokenWithdrawExcess     = 38
	tokenUnwrap             = 45
	tokenPermissionedBurn   = 46
	tokenBatch              = 255

	// The second byte of tokenTransferFee.
	feeTransfer             = 1
	feeWithdrawFromMint     = 2
	feeWithdrawFromAccounts = 3

	// The second byte of tokenPermissionedBurn.
	burnUnchecked = 1
	burnChecked   = 2

	// The second byte of tokenSetAuthority.
	authorityMint   = 0
	authorityFreeze = 1
	authorityOwner  = 2
	authorityClose  = 3

	// The second byte of tokenUnwrap, if no amount follows.
	unwrapAll = 0

	stakeWithdraw                 = 4
	stakeAuthorizeWithSeed        = 8
	stakeAuthorizeCheckedWithSeed = 11

	voteWithdraw                 = 3
	voteAuthorizeWithSeed        = 10
	voteAuthorizeCheckedWithSeed = 11

	associatedCreateIdempotent = 1
	associatedRecoverNested    = 2
	tableClose                 = 4

	loaderSetAuthority        = 4
	loaderClose               = 5
	loaderSetAuthorityChecked = 7
)

// Where an instruction's arguments start. The token programs have a tag of one byte, and their extensions
// add a second. The other programs have a tag of four.
const (
	afterTag     = 1
	afterSubtag  = 2
	afterWideTag = 4
)
